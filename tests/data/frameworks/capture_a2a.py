"""An agent whose tool asks an A2A peer, through the real client. The peer is a script and sends no spans.

pip install a2a-sdk openai-agents logfire
python capture.py peer python capture_a2a.py | xz > a2a-builtin/healthy.jsonl.xz
"""

from a2a.client import create_client
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.types import AgentCard, AgentInterface, Role, SendMessageRequest
from capture_logfire import agent, run
from library_desk import URL, find_loan, renew_loan

INTERFACE = AgentInterface(url=f"{URL}/a2a", protocol_binding="JSONRPC", protocol_version="1.0")


async def ask_rules(task: str) -> str:
    """Give the rules agent a task."""
    client = await create_client(AgentCard(name="rules", supported_interfaces=[INTERFACE]))
    request = SendMessageRequest(message=new_text_message(task, role=Role.ROLE_USER))
    return "".join([get_stream_response_text(reply) async for reply in client.send_message(request)])


if __name__ == "__main__":
    run(agent("desk", [find_loan, ask_rules], agent("ledger", [renew_loan])), "responses")

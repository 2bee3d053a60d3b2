"""Prints config/seamwatch.schema.json, from which an editor completes and checks a settings file."""

import json

from seamwatch.config.settings import Settings


def page() -> str:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "seamwatch settings"}
    return json.dumps(head | Settings.model_json_schema() | head, indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(page(), end="")

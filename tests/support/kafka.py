"""A real Apache Kafka broker on loopback, fetched once with Maven and cached."""

import fcntl
import json
import os
import signal
import socket
import subprocess
import uuid
from contextlib import contextmanager

from aiokafka.admin import NewTopic
from aiokafka.protocol.admin import CreateAclsRequest, DescribeAclsRequest

from seamwatch.config.kafka import KafkaSettings
from seamwatch.runtime.kafka.client import Client
from seamwatch.runtime.kafka.connection import Connection
from tests.support.live import eventually, quick_settings
from tests.support.server import Server
from tests.support.services import CACHE, free_address, require, until

VERSION = "4.4.0"
USER, PASSWORD = "seamwatch", "correct-horse"
PARTITIONS = 3
COMPACT_AT_ONCE = {"cleanup_policy": "compact", "segment_ms": 200, "min_cleanable_dirty_ratio": 0.01}
_QUICK = {"partitions": PARTITIONS, "checkpoint_every": "300ms", "session_timeout": "4s"}

_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>seamwatch</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
  </dependency></dependencies>
</project>
"""

_PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{plain},SSL://{tls},SASL_SSL://{sasl},CONTROLLER://{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000

# So that retention and compaction act within seconds, where a topic asks for them.
log.retention.check.interval.ms=500
log.initial.task.delay.ms=500
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=8388608

# So that a killed broker is let back in at once.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000

ssl.keystore.type=PEM
ssl.keystore.location=keystore.pem
ssl.truststore.type=PEM
ssl.truststore.location=certificate.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.plain.sasl.jaas.config={security}.plain.PlainLoginModule required user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config={security}.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={security}.scram.ScramLoginModule required;

# Kafka's own validator of unsigned tokens. It checks their times and scope, and a connection ends with its token.
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config={security}.oauthbearer.OAuthBearerLoginModule required \\
  unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka" \\
  unsecuredValidatorAllowableClockSkewMs="0";
listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms=3600000

authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:CN=broker;User:{user}
"""

_POLICY = """
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;

public class Policy implements org.apache.kafka.server.policy.CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        if (request.topic().contains("-no-topics")) throw new PolicyViolationException("no more topics");
        for (String setting : request.configs().keySet())
            if (request.topic().contains("-no-" + setting)) throw new PolicyViolationException("not on this plan");
    }
    public void configure(Map<String, ?> settings) {}
    public void close() {}
}
"""
_OPERATIONS = {"Read": 3, "Write": 4, "Create": 5, "Describe": 8, "DescribeConfigs": 10}
_RESOURCES = {"Topic": 2, "Group": 3}
_LITERAL, _PREFIXED, _ALLOW = 3, 4, 3


def new_prefix():
    """Tests share a broker, and keep apart by the names of their topics."""
    return f"test-{uuid.uuid4().hex[:8]}"


class Broker:
    """Plain text at `address`, mutual TLS at `tls_address`, and SASL over TLS at `sasl_address`."""

    def __init__(self, folder):
        self._folder = folder
        self._java = [require("java", "Java 17 or later, to run Kafka"), "-Xmx512m", "-XX:TieredStopAtLevel=1"]
        self._java += ["-XX:+UseSerialGC", "-cp", f"{_libraries()}/*:."]
        self._process = None
        self.address, self.tls_address, self.sasl_address = free_address(), free_address(), free_address()
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        self._make_certificate()
        self._has_policy = self._compile_policy()
        self._format()

    def start(self):
        with (self._folder / "broker.log").open("ab") as log:
            command = [*self._java, "kafka.Kafka", "server.properties"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        until(self._answers, "the broker", patience=300)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    @contextmanager
    def frozen(self):
        """It keeps its connections and answers nothing."""
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED)  # its threads run on for a moment after the signal
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def client(self):
        return Client(Connection(KafkaSettings(brokers=self.address)))

    def settings(self, prefix, kafka=None, **rules):
        """For a runtime within the test's own process."""
        return quick_settings(kafka={"brokers": self.address, "prefix": prefix, **_QUICK, **(kafka or {})}, **rules)

    async def create_topic(self, name, partitions=1, **config):
        """`retention_ms=1` sets `retention.ms`."""
        config = {setting.replace("_", "."): str(value) for setting, value in config.items()}
        async with self.client().admin() as admin:
            created = await admin.create_topics([NewTopic(name, partitions, 1, None, config)])
        assert created.topic_errors[0][1] == 0, created

    async def delete_topics(self, *names):
        async with self.client().admin() as admin:
            await admin.delete_topics(list(names))

            async def are_gone():
                return not set(names) & set(await admin.list_topics())

            await eventually(are_gone, "the deletion")

    def refusing(self, prefix, *settings):
        """A prefix under which the broker creates no topic with one of these settings, or with "topics" none at all."""
        if not self._has_policy:
            require("javac", "a JDK, to build the broker's policy")
        assert self._has_policy, "Policy.java did not compile"
        return "-no-".join([prefix, *settings])

    async def allow(self, user, operation, kind, name):
        """Add an ACL, and wait until it holds. A name that ends in `*` is a prefix."""
        pattern = _PREFIXED if name.endswith("*") else _LITERAL
        acl = (_RESOURCES[kind], name.rstrip("*"), pattern, f"User:{user}", "*", _OPERATIONS[operation], _ALLOW)
        async with self.client().admin() as admin:
            await admin._send_request(CreateAclsRequest(*acl))

            async def is_listed():
                return (await admin._send_request(DescribeAclsRequest(*acl))).resources

            await eventually(is_listed, "the ACL")

    def server(self, prefix, role="all", **settings):
        """A `serve` process that is yet to be started. `sessions__idle="5s"` sets `sessions.idle`."""
        settings = {f"kafka__{name}": value for name, value in (_QUICK | {"prefix": prefix}).items()} | settings
        env = {f"SEAMWATCH_{name.upper()}": str(value) for name, value in settings.items()}
        return Server("unused", "--kafka", self.address, "--role", role, env=env)

    async def entries(self, topic, partitions=1):
        """Every record that the topic holds."""
        client, entries = self.client(), []
        for partition in range(partitions):
            offsets = range(await client.end(topic, partition))
            entries += [entry async for entry in client.read(topic, partition, offsets)]
        return entries

    async def published(self, topic, partitions=1):
        """A JSON topic as its documentation says to read it: each id once."""
        records = [json.loads(entry.value) for entry in await self.entries(topic, partitions)]
        return list({record["id"]: record for record in records}.values())

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "broker.log").read_text()
        with socket.create_connection(self.address.split(":"), timeout=1) as connection:
            connection.sendall(bytes.fromhex("0000000a 0012 0000 00000001 ffff"))  # ApiVersions
            return connection.recv(1)

    def _make_certificate(self):
        command = [require("openssl", "to make the broker's certificate"), "req", "-x509", "-newkey", "rsa:2048"]
        command += ["-nodes", "-subj", "/CN=broker", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*command, "-keyout", self.key, "-out", self.certificate], check=True, capture_output=True)
        (self._folder / "keystore.pem").write_text(self.key.read_text() + self.certificate.read_text())

    def _compile_policy(self):
        """Debian's Java runtime has the compiler's module, though no `javac`."""
        (self._folder / "Policy.java").write_text(_POLICY)
        command = [*self._java[:-2], "-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none", "-cp"]
        command += [_libraries() / f"kafka-clients-{VERSION}.jar", "Policy.java"]
        return subprocess.run(command, cwd=self._folder, capture_output=True).returncode == 0

    def _format(self):
        listeners = {"plain": self.address, "tls": self.tls_address, "sasl": self.sasl_address}
        login = {"security": "org.apache.kafka.common.security", "user": USER, "password": PASSWORD}
        properties = _PROPERTIES.format(controller=free_address(), **listeners, **login)
        properties += "create.topic.policy.class.name=Policy\n" if self._has_policy else ""
        (self._folder / "server.properties").write_text(properties)
        command = [*self._java, "kafka.tools.StorageTool", "format", "-t", "c2VhbXdhdGNoLXRlc3RzIQ"]
        for bits in (256, 512):
            command += ["--add-scram", f"SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]"]
        subprocess.run([*command, "-c", "server.properties"], cwd=self._folder, check=True, capture_output=True)


@contextmanager
def running_broker(folder):
    broker = Broker(folder)
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


def _libraries():
    """Processes that call during the download wait for that one."""
    home = CACHE / f"kafka-{VERSION}"
    libraries = home / "libs"
    if not libraries.exists():
        maven = require("mvn", "https://maven.apache.org, to fetch Kafka")
        home.mkdir(parents=True, exist_ok=True)
        with (home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not libraries.exists():
                (home / "pom.xml").write_text(_POM)
                fetch = [maven, "-q", "dependency:copy-dependencies", "-DoutputDirectory=fetched"]
                subprocess.run(fetch, cwd=home, check=True)
                (home / "fetched").rename(libraries)
    return libraries

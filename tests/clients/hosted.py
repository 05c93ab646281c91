"""Balance as it is hosted: two gateways behind the shipped nginx configuration, and a mail sink."""

import asyncio
import email.policy
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import Envelope

from books import PROGRAM, PROJECT, Books

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    " -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1"
    " -addext basicConstraints=critical,CA:FALSE -keyout privkey.pem -out fullchain.pem"
)
# Also publishes the documents folder, as a client's own web server would.
FRAME = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    {site}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate fullchain.pem; ssl_certificate_key privkey.pem;
        root documents; access_log documents.log;
        location = /moved.json {{ return 302 /client.json; }}
    }}
}}
"""


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        taken = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in taken]


class Hosted:
    def __init__(self, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.books = Books()
        cleanup.callback(self.books.close)
        self.folder = Path(self.books.folder.name, "proxy")
        (self.folder / "documents").mkdir(parents=True)
        subprocess.run(CERTIFICATE.split(), cwd=self.folder, check=True, capture_output=True)
        self.certificate = str(self.folder / "fullchain.pem")
        proxy, self.documents_port, mail, *self.gateways = free_ports(5)
        self.origin = f"https://localhost:{proxy}"

        self.mail: list[Envelope] = []
        sink = Controller(self, hostname="127.0.0.1", port=mail, ready_timeout=60)
        sink.start()
        cleanup.callback(sink.stop)
        for port in self.gateways:
            self.start_gateway(port, mail)
        self.start_proxy(proxy)

    def start_gateway(self, port: int, mail: int) -> None:
        """With the command of the shipped systemd unit."""
        unit = (PROJECT / "deploy/balance.service").read_text()
        command = re.search("ExecStart=(.*)", unit)[1].replace(":8080", f":{port}")
        database = self.books.run("db", "url")["url"]
        environment = {
            "BALANCE_DATABASE_URL": database,
            "BALANCE_SIGNIN_URL": database.replace("balance_gateway", "balance_gateway_signin"),
            "BALANCE_PUBLIC_URL": self.origin,
            "BALANCE_SMTP_URL": f"smtp://127.0.0.1:{mail}",
            "BALANCE_MAIL_FROM": "Balance <books@example.com>",
            "SSL_CERT_FILE": self.certificate,
            "BALANCE_LOG": "error",
        }
        arguments = [*shlex.split(command)[1:], "--private-client-host", "localhost"]
        self.start([PROGRAM, *arguments], port, environment)

    def start_proxy(self, port: int) -> None:
        site = (PROJECT / "deploy/nginx.conf").read_text()
        for shipped, here in {
            "server 127.0.0.1:8080;": " ".join(f"server 127.0.0.1:{at};" for at in self.gateways),
            "listen 443": f"listen 127.0.0.1:{port}",
            "listen [::]:443 ssl;": "",
            "/etc/letsencrypt/live/books.example.com/": "",
            "/var/log/nginx/": "",
        }.items():
            assert shipped in site, shipped
            site = site.replace(shipped, here)
        (self.folder / "nginx.conf").write_text(FRAME.format(site=site, port=self.documents_port))
        self.start([NGINX, "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"], port, {})

    def start(self, command: list[str], port: int, environment: dict[str, str]) -> None:
        process = self.cleanup.enter_context(subprocess.Popen(command, env=environment))
        self.cleanup.callback(process.terminate)
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.05)
        raise RuntimeError(f"{command} did not start")

    def publish(self, name: str, **metadata: object) -> str:
        """Returns the client metadata document's address."""
        address = f"https://localhost:{self.documents_port}/{name}"
        (self.folder / "documents" / name).write_text(json.dumps({"client_id": address} | metadata))
        return address

    async def handle_DATA(self, _server: object, _session: object, envelope: Envelope) -> str:
        self.mail.append(envelope)
        return "250 OK"

    async def mailed_link(self, address: str) -> str:
        async with asyncio.timeout(60):
            while not self.mail:
                await asyncio.sleep(0.05)
        envelope = self.mail.pop()
        assert envelope.rcpt_tos == [address] and not self.mail, envelope.rcpt_tos
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        return re.search(r"https://\S+", message.get_content())[0]

"""Every way in which kubectl reaches a cluster, and what is said when one is broken."""

import base64
import json
import os
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import objects
from support.account import pod_environment
from support.gateway import Answer, Gateway, Proxy
from support.lab import Lab
from support.program import ProgramTest, preloading

SECRET = "do-not-print-0123456789"
EXEC_V1 = "client.authentication.k8s.io/v1"
READ = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}

# Notes each call, and prints the next of the outputs; the last one repeats.
PLUGIN = """
import json, os, sys
with open(sys.argv[0] + ".calls", "a+") as calls:
    print(json.dumps({"args": sys.argv[1:], "env": dict(os.environ)}), file=calls)
    calls.seek(0)
    print(OUTPUTS[min(len(calls.readlines()), len(OUTPUTS)) - 1])
"""

# Stands in for a name server that is silent for a minute, and leaves a file if it is waited for.
SILENT_RESOLVER = """
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>
int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found) {
    sleep(60);
    fclose(fopen("waited", "w"));
    return EAI_AGAIN;
}
"""

lab = pki = None


def make_certificate(name, subject, *more):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-subj", subject, "-out", f"{name}.crt", *more]
    subprocess.run(command, cwd=pki, check=True, capture_output=True)


def setUpModule():
    global lab, pki
    folder = tempfile.TemporaryDirectory(prefix="ebbtide-pki-")
    unittest.addModuleCleanup(folder.cleanup)
    pki = Path(folder.name)
    make_certificate("ca", "/CN=clients")
    make_certificate("admin", "/O=system:masters/CN=admin", "-CA", "ca.crt", "-CAkey", "ca.key")
    lab = Lab([objects.node("n1")], flags=[f"--client-ca-file={pki}/ca.crt"]).__enter__()
    unittest.addModuleCleanup(lab.__exit__)


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def config(user=None, cluster=None, name="lab"):
    """The administrator's kubeconfig. `cluster` edits its entry, where None removes a key."""
    cluster = {"server": lab.server, "certificate-authority": str(lab.ca), **(cluster or {})}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": {k: v for k, v in cluster.items() if v is not None}}],
        "users": [{"name": name, "user": {"token": lab.token} if user is None else user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }


def credential(version=EXEC_V1, **status):
    return json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})


class ConnectingTest(ProgramTest):
    def attempt(self, content, flags, status, env):
        named = [] if content is None else ["--kubeconfig", self.write("conf/config", content)]
        done = self.ebbtide("snapshot", *named, *flags, status=status, env=env)
        for secret in (SECRET, lab.token):
            self.assertNotIn(secret[:12], done.stderr + done.stdout)
        return done

    def connects(self, content=None, *flags, env=None):
        done = self.attempt(content, flags, 0, env)
        nodes = [item for item in json.loads(done.stdout)["items"] if item["kind"] == "Node"]
        self.assertEqual([node["metadata"]["name"] for node in nodes], ["n1"])
        return done.stderr

    def fails(self, status, pattern, content=None, *flags, env=None):
        done = self.attempt(content, flags, status, env)
        self.assertEqual(done.stdout, "")
        self.assertEqual(done.stderr.count("error: "), 1, done.stderr)
        self.assertRegex(done.stderr, pattern)
        return done.stderr

    def serve(self, kind, *arguments):
        server = kind(lab, *arguments)
        self.addCleanup(server.close)
        return server

    def closed_port(self):
        """Stays bound, so that nothing else can come to listen there."""
        holder = socket.socket()
        self.addCleanup(holder.close)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


class FilesTest(ConnectingTest):
    def test_the_flag_comes_before_the_variable_and_the_variable_before_home(self):
        good, bad = self.write("good/.kube/config", config()), self.write("bad/.kube/config", "[")
        self.connects(env={"HOME": good.parents[1]})
        self.connects(env={"HOME": bad.parents[1], "KUBECONFIG": good})
        self.connects(config(), env={"KUBECONFIG": bad})

    def test_without_a_cluster_it_says_so_and_has_no_default_address(self):
        empty = "apiVersion: v1\nkind: Config\nclusters: null\ncontexts: null\nusers: null\n"
        self.fails(2, r"no cluster is configured in ~/\.kube/config; pass --kubeconfig")
        self.fails(2, "no cluster is configured in absent", env={"KUBECONFIG": "absent"})
        self.fails(2, "no cluster is configured in .*conf/config", "")
        self.fails(2, "no cluster is configured in .*conf/config", empty)

    def test_a_named_file_must_exist(self):
        env = {"KUBECONFIG": self.write("good", config())}
        self.fails(2, "cannot read absent", None, "--kubeconfig", "absent", env=env)

    def test_the_first_file_supplies_a_whole_entry_and_paths_are_relative_to_it(self):
        self.write("a/token", lab.token)
        self.write("b/ca.crt", lab.ca.read_bytes())
        self.write("a/config", {"current-context": "", "users": config({"tokenFile": "token"})["users"]})
        self.write("b/config", config({"as": "nobody"}, {"certificate-authority": "ca.crt"}))
        self.write("c/config", config({"token": SECRET}, name="other"))
        self.connects(env={"KUBECONFIG": "absent::a/config:b/config:c/config"})
        self.fails(1, "401", env={"KUBECONFIG": "c/config:a/config:b/config"})
        self.connects(None, "--context", "lab", env={"KUBECONFIG": "c/config:a/config:b/config"})

    def test_a_context_is_never_guessed(self):
        self.fails(2, '--context: .* no context "labs"; did you mean "lab"', config(), "--context", "labs")
        self.fails(2, 'no "current-context" is set; pass --context', {**config(), "current-context": ""})

    def test_reads_what_kubectl_writes_however_an_editor_saves_it(self):
        text = lab.kubectl("config", "view", "--raw", "--flatten")
        windows = "\ufeff" + text.replace("\n", "\r\n")
        for content in (text, windows, windows.encode("utf-16-le")):
            with self.subTest(content[:4]):
                self.connects(content)

    def test_a_broken_entry_is_named_with_its_line(self):
        crt, plugin = str(pki / "admin.crt"), {"apiVersion": EXEC_V1, "command": "./absent"}
        no_file = {"certificate-authority": None}
        cases = [
            ({}, {"server": "ftp://127.0.0.1"}, "server", "https://HOST"),
            ({}, {"server": lab.server.replace("//", f"//me:{SECRET}@")}, "server", "https://HOST"),
            ({}, {"tls-server-name": "a/b"}, "tls-server-name", "a host name alone"),
            ({}, {"proxy-url": f"ftp://me:{SECRET}@127.0.0.1"}, "proxy-url", "must start with"),
            ({}, {"insecure-skip-tls-verify": "true"}, "insecure-skip-tls-verify", "true or false"),
            ({}, {"insecure-skip-tls-verify": True}, "insecure-skip-tls-verify", "remove one"),
            ({}, {"certificate-authority": "absent"}, "certificate-authority", "cannot read .*conf/absent"),
            ({}, {"certificate-authority-data": "AAAA"}, "certificate-authority", "remove one"),
            (
                {},
                {**no_file, "certificate-authority-data": "DATA+OMITTED"},
                "certificate-authority-data",
                "PEM",
            ),
            ({"token": 5}, {}, "token", "put it in quotes"),
            ({"token": f"{SECRET}\nmore"}, {}, "token", "on one line"),
            ({"tokenFile": SECRET}, {}, "tokenFile", 'a token itself goes in "token"'),
            ({"token": SECRET, "username": "me"}, {}, "username", "remove one"),
            ({"client-certificate": crt}, {}, "client-certificate", 'needs "client-key"'),
            ({"client-key": f"-----BEGIN {SECRET}"}, {}, "client-key", "takes a file's name"),
            ({"auth-provider": {"name": "oidc"}}, {}, "auth-provider", '"oidc" is not supported'),
            ({"as-groups": ["ops"]}, {}, "as-groups", 'needs "as"'),
            ({"as": " "}, {}, "as", "text on one line"),
            ({"as": "two\nlines"}, {}, "as", "text on one line"),
            ({"exec": plugin}, {}, "exec", 'needs "interactiveMode"'),
            ({"exec": {**plugin, "args": [1]}}, {}, "args", "put it in quotes"),
        ]
        for user, cluster, key, mend in cases:
            with self.subTest(key=key, mend=mend):
                text = json.dumps(config(user, cluster), indent=1)
                line = text[: text.index(f'"{key}":')].count("\n") + 1
                self.fails(2, f"conf/config:{line}: .*{mend}", text)

    def test_a_broken_file_is_named_and_its_secrets_are_not_quoted(self):
        start = "users:\n- name: me\n  user:\n"
        cases = [
            (f'{start}    token: "{SECRET}\n', r"\d"),
            (f"{start}    token: {SECRET}\n    token: {SECRET}\n", "5"),
            (f"{start}\ttoken: {SECRET}\n", "4"),
            (f"{start}    token:{SECRET}\n", '3: "user" must be a mapping'),
            (f"{start}- name: me\n", '4: there are two users named "me"'),
            (SECRET, "1: this is not a kubeconfig"),
            ("apiVersion: ebbtide/v1\nkind: Policy\n", "2: this is not a kubeconfig"),
        ]
        for text, pattern in cases:
            with self.subTest(text):
                self.fails(2, f"conf/config:{pattern}", text)

    def test_a_kubeconfig_given_in_place_of_its_name_is_not_quoted(self):
        text = lab.kubectl("config", "view", "--raw")
        for given in (text, json.dumps(config()), base64.b64encode(text.encode()).decode()):
            mend = "holds a kubeconfig's text; save that to a file, and give the file's name\n$"
            self.fails(2, f"^error: KUBECONFIG {mend}", env={"KUBECONFIG": given})
            self.fails(2, f"^error: --kubeconfig {mend}", None, "--kubeconfig", given)


class CredentialsTest(ConnectingTest):
    def test_a_wrong_token_is_refused(self):
        self.fails(1, "401.*log in again", config({"token": SECRET}))

    def test_a_user_without_credentials_is_told_that_none_were_sent(self):
        log = self.fails(1, "system:anonymous.*no credentials were sent", config({"tokn": SECRET}))
        self.assertNotIn("needs a role", log)
        gateway = self.serve(Gateway)
        for answer, advice in [
            (Answer(401), "no credentials were sent"),
            (Answer(403, "not ann"), "needs a role"),
        ]:
            gateway.meddle = lambda _request, answer=answer: answer
            self.fails(1, advice, config({}, {"server": gateway.url}))

    def test_a_token_file_is_trimmed_and_wins_over_a_token(self):
        self.write("conf/token", f"\ufeff {lab.token}\r\n")
        self.connects(config({"token": SECRET, "tokenFile": "token"}))

    def test_a_token_file_is_read_again_when_the_server_refuses_it(self):
        gateway, file = self.serve(Gateway), self.write("conf/token", SECRET)

        def rotate(request):
            if request.headers["Authorization"] == f"Bearer {lab.token}":
                return None
            self.write(f"conf/{id(request)}", lab.token).replace(file)
            return Answer(401)

        gateway.meddle = rotate
        self.connects(config({"tokenFile": "token"}, {"server": gateway.url}))
        self.assertEqual(gateway.requests[0].headers["Authorization"], f"Bearer {SECRET}")

    def test_a_client_certificate_comes_from_files_or_from_data(self):
        crt, key = pki / "admin.crt", pki / "admin.key"
        self.connects(config({"client-certificate": str(crt), "client-key": str(key)}))
        self.connects(config({"client-certificate-data": encoded(crt), "client-key-data": encoded(key)}))
        unpaired = {"client-certificate": str(crt), "client-key": str(pki / "ca.key")}
        self.fails(1, "client-certificate and client-key are a pair", config(unpaired))

    def test_a_password_goes_as_basic_authentication(self):
        gateway = self.serve(Gateway)
        self.connects(config({"username": "me", "password": "a:b"}, {"server": gateway.url}))
        self.assertEqual({r.headers["Authorization"] for r in gateway.requests}, {"Basic bWU6YTpi"})

    def test_an_unencrypted_server_is_sent_no_credentials(self):
        gateway = self.serve(Gateway, "http")
        self.connects(config(None, {"server": gateway.url}))
        self.assertEqual({r.headers["Authorization"] for r in gateway.requests}, {None})

    def test_a_token_that_a_gateway_echoes_is_not_printed(self):
        gateway = self.serve(Gateway)
        for status in (200, 400, 401):
            answer = Answer(status, f"{lab.token} is bad", {"Warning": f'299 - "{lab.token} is old"'})
            gateway.meddle = lambda _request, answer=answer: answer
            self.fails(1, r"\*+ is old", config(None, {"server": gateway.url}))

    def test_impersonation_acts_with_the_other_users_rights(self):
        user = {"token": lab.token, "as": "guest"}
        self.fails(1, 'User "guest" cannot list', config(user))
        self.connects(config({**user, "as-groups": ["ops", "system:masters"]}))
        user["token"] = lab.token_for("reader", [READ])
        self.fails(1, 'cannot impersonate.*allow "impersonate"', config(user))

    def test_impersonation_sends_the_uid_and_extras(self):
        gateway = self.serve(Gateway)
        user = {"as": "guest", "as-uid": "7", "as-user-extra": {"example.com/team": ["a", "b"]}}
        self.connects(config(user, {"server": gateway.url}))
        headers = gateway.requests[0].headers
        self.assertEqual(headers["Impersonate-Uid"], "7")
        self.assertEqual(headers.get_all("Impersonate-Extra-example.com%2Fteam"), ["a", "b"])

    def test_a_pod_uses_its_service_account_unless_there_is_a_kubeconfig(self):
        env = pod_environment(lab, self.dir / "account")
        self.fails(2, "no service account token .*automountServiceAccountToken", env=env)
        self.write("account/token", lab.token_for("in-cluster", [READ]))
        self.connects(env=env)
        self.fails(1, "401", config({"token": SECRET}), env=env)

    def test_pod_namespace_comes_before_the_accounts_namespace(self):
        gateway = self.serve(Gateway)
        env = {**pod_environment(lab, self.dir / "account"), "KUBERNETES_SERVICE_PORT": gateway.port}
        self.write("account/token", lab.token)
        self.write("account/namespace", "mounted")
        for variable, namespace in {"given": "given", "": "mounted"}.items():
            gateway.requests.clear()
            self.connects(None, "--profile", "rebalance", env={**env, "POD_NAMESPACE": variable})
            paths = [request.path for request in gateway.requests]
            self.assertIn(f"/api/v1/namespaces/{namespace}/configmaps/ebbtide-state", paths)


class PluginTest(ConnectingTest):
    def plugin(self, *outputs, code=PLUGIN, **settings):
        """The user entry for a new plugin beside the kubeconfig."""
        self.write("conf/login", f"#!{sys.executable}\nOUTPUTS = {outputs!r}\n{code}").chmod(0o755)
        self.write("conf/login.calls", "")
        return {"exec": {"apiVersion": EXEC_V1, "command": "./login", "interactiveMode": "Never", **settings}}

    def calls(self):
        return [json.loads(line) for line in (self.dir / "conf/login.calls").read_text().splitlines()]

    def test_runs_once_without_a_shell_and_with_its_environment(self):
        variables = [{"name": "REGION", "value": "north"}]
        user = self.plugin(credential(token=lab.token), args=["a b", "$HOME"], env=variables)
        self.connects(config(user), env={"REGION": "south", "PROFILE": "ours"})
        (call,) = self.calls()
        self.assertEqual(call["args"], ["a b", "$HOME"])
        self.assertEqual((call["env"]["REGION"], call["env"]["PROFILE"]), ("north", "ours"))
        self.assertEqual(
            json.loads(call["env"]["KUBERNETES_EXEC_INFO"]),
            {"apiVersion": EXEC_V1, "kind": "ExecCredential", "spec": {"interactive": False}},
        )

    def test_a_beta_plugin_is_found_in_path_and_told_of_the_cluster(self):
        beta = f"{EXEC_V1}beta1"
        settings = {"apiVersion": beta, "command": "login", "interactiveMode": None}
        user = self.plugin(credential(beta, token=lab.token), provideClusterInfo=True, **settings)
        extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "x"}}]
        path = f"{self.dir}/conf:{os.environ['PATH']}"
        self.connects(config(user, {"extensions": extensions}), env={"PATH": path})
        cluster = json.loads(self.calls()[0]["env"]["KUBERNETES_EXEC_INFO"])["spec"]["cluster"]
        authority = base64.b64decode(cluster.pop("certificate-authority-data"))
        self.assertEqual(authority.strip(), lab.ca.read_bytes().strip())
        self.assertEqual(cluster, {"server": lab.server, "config": {"audience": "x"}})

    def test_may_answer_in_yaml_and_leave_the_expiry_null(self):
        head = f"---\napiVersion: {EXEC_V1}\nkind: ExecCredential\nstatus:\n  token: {lab.token}\n"
        for expiry in ("2099-01-01T12:00:00.5+02:00", "null"):
            self.connects(config(self.plugin(f"{head}  expirationTimestamp: {expiry}\n")))

    def test_may_give_a_certificate(self):
        crt, key = (pki / "admin.crt").read_text(), (pki / "admin.key").read_text()
        self.connects(config(self.plugin(credential(clientCertificateData=crt, clientKeyData=key))))

    def test_is_not_run_beside_a_token(self):
        self.connects(config({**self.plugin(credential(token=SECRET)), "token": lab.token}))
        self.assertEqual(self.calls(), [])

    def test_runs_once_more_when_the_server_refuses_its_token(self):
        self.connects(config(self.plugin(credential(token=SECRET), credential(token=lab.token))))
        self.assertEqual(len(self.calls()), 2)
        self.fails(1, "401", config(self.plugin(credential(token=SECRET))))

    def test_runs_again_when_its_token_has_expired(self):
        gateway = self.serve(Gateway)
        busy = Answer(429, "busy", {"Retry-After": 1})
        gateway.meddle = lambda request: busy if SECRET in request.headers["Authorization"] else None
        expiring = credential(token=SECRET, expirationTimestamp=objects.ago(0))
        self.connects(config(self.plugin(expiring, credential(token=lab.token)), {"server": gateway.url}))
        self.assertEqual(len(self.calls()), 2)

    def test_a_failure_is_named_and_the_output_is_not_quoted(self):
        cases = [
            ("", {"command": "./absent", "installHint": "get it from IT"}, "not found: get it from IT"),
            ("", {"interactiveMode": "Always"}, "no terminal"),
            ("", {"code": "import sys; sys.exit('session over')"}, "exit status 1"),
            ("", {"code": "while True: print('x' * 999)"}, "more than 1 MiB"),
            (SECRET, {}, "did not print an ExecCredential"),
            (credential(f"{EXEC_V1}beta1", token=SECRET), {}, 'another "apiVersion"'),
            (credential(clientKeyData=SECRET), {}, "only one of"),
            (credential(), {}, "neither a token nor a certificate"),
            (f"status: [{SECRET}", {}, "did not print an ExecCredential"),
            *(
                (
                    credential(token=SECRET, expirationTimestamp=expiry),
                    {},
                    '"expirationTimestamp" that is not a time',
                )
                for expiry in ("2099-01-01 12:00:00", "", 4070908800)
            ),
        ]
        for output, settings, cause in cases:
            with self.subTest(cause):
                user = self.plugin(output, **settings)
                said = self.fails(1, rf"conf/config:\d+: the credential plugin .*{cause}", config(user))
                self.assertEqual("session over" in said, cause == "exit status 1")


class RouteTest(ConnectingTest):
    def behind(self, host, **more):
        """A kubeconfig that knows the lab under a name that its certificate lacks."""
        return config(None, {"server": f"https://{host}:{lab.port}", "tls-server-name": "kubernetes", **more})

    def test_an_unreachable_server_is_named(self):
        server = f"https://127.0.0.1:{self.closed_port()}"
        self.fails(1, f"cannot connect to {server}: .*cluster is up", config(None, {"server": server}))

    def test_a_silent_name_server_is_not_waited_out(self):
        env = preloading(self.dir, SILENT_RESOLVER)
        self.fails(1, "cannot connect to .*timed out", self.behind("cluster.invalid"), env=env)
        self.assertFalse((self.dir / "waited").exists())

    def test_the_servers_certificate_is_checked_unless_that_is_switched_off(self):
        mend = "check the kubeconfig's certificate-authority and tls-server-name"
        self.fails(1, mend, config(None, {"certificate-authority": None}))
        self.fails(1, mend, config(None, {"certificate-authority": str(pki / "ca.crt")}))
        self.fails(1, mend, config(None, {"tls-server-name": "other.localhost"}))
        self.connects(config(None, {"certificate-authority": None, "insecure-skip-tls-verify": True}))

    def test_the_tls_server_name_changes_neither_the_address_nor_the_host_header(self):
        gateway = self.serve(Gateway)
        self.connects(config(None, {"server": gateway.url, "tls-server-name": "kubernetes"}))
        self.assertEqual({r.headers["Host"] for r in gateway.requests}, {f"127.0.0.1:{gateway.port}"})

    def test_a_server_may_have_a_path(self):
        gateway, prefix = self.serve(Gateway), "/k8s/clusters/c-1"
        gateway.meddle = lambda request: gateway.ask(request, request.path.removeprefix(prefix))
        self.connects(config(None, {"server": f"{gateway.url}{prefix}/"}))
        self.assertEqual([r.path for r in gateway.requests if not r.path.startswith(f"{prefix}/")], [])

    def test_proxy_url_overrides_the_variables(self):
        env = {"NO_PROXY": "*", "HTTPS_PROXY": f"http://127.0.0.1:{self.closed_port()}"}
        for scheme in ("http", "https", "socks5"):
            with self.subTest(scheme):
                proxy = self.serve(Proxy, scheme)
                self.connects(self.behind("api.localhost", **{"proxy-url": proxy.url}), env=env)
                self.assertEqual(proxy.targets, {f"api.localhost:{lab.port}"})

    def test_a_proxys_password_is_sent_to_it_and_never_printed(self):
        proxy = self.serve(Proxy)
        self.connects(config(None, {"proxy-url": proxy.url.replace("//", "//me:a%3Ab@")}))
        self.assertEqual(proxy.authorization, "Basic bWU6YTpi")
        for port in (self.closed_port(), "none"):
            url = f"http://me:{SECRET}@127.0.0.1:{port}"
            self.fails(1, "through the proxy in proxy-url", config(None, {"proxy-url": url}))
            self.fails(
                1, "through the proxy in HTTPS_PROXY", self.behind("api.localhost"), env={"HTTPS_PROXY": url}
            )

    def test_only_the_variables_that_kubectl_reads_name_a_proxy(self):
        proxy = self.serve(Proxy)
        for name, used in {"HTTPS_PROXY": 1, "https_proxy": 1, "http_proxy": 0, "ALL_PROXY": 0}.items():
            with self.subTest(name):
                proxy.targets.clear()
                self.connects(self.behind("api.localhost"), env={name: f"127.0.0.1:{proxy.port}"})
                self.assertEqual(len(proxy.targets), used)

    def test_no_proxy_is_matched_as_kubectl_matches_it(self):
        """Both hosts lead to the lab on loopback, but are not among the names that are always exempt."""
        proxy, name, address = self.serve(Proxy), "api.eu.localhost", "0.0.0.0"
        cases = [
            ("127.0.0.1", "", True),
            (name, "*", True),
            (name, f"other, {name.upper()}", True),
            (name, "eu.localhost", True),
            (name, ".eu.localhost", True),
            (name, "*.eu.localhost", True),
            (name, f"{name}:{lab.port}", True),
            (name, f"{name}:1,.{name},u.localhost,,:", False),
            (name, "kubernetes", False),
            (address, address, True),
            (address, f"{address}:{lab.port}", True),
            (address, "0.0.0.128/24", True),
            (address, "0.0.0.128/25,10.0.0.0/8,::/0,0.0,0.0.0.0/,0.0.0.0/33", False),
        ]
        for host, exemptions, direct in cases:
            with self.subTest(host=host, exemptions=exemptions):
                proxy.targets.clear()
                self.connects(self.behind(host), env={"HTTPS_PROXY": proxy.url, "NO_PROXY": exemptions})
                self.assertEqual(proxy.targets, set() if direct else {f"{host}:{lab.port}"})

"""`server`, `ready` and `extract`, with real servers and their load tools."""

import json

from conftest import admit, bundle_of


def judged(folder, body):
    verdict = json.loads(admit(bundle_of(folder, body), "--format", "json"))
    return {finding["gate"]: finding for finding in verdict["findings"]}


def gate(name, keys):
    return f"[[gate]]\nid = '{name}'\nsubject = 'a'\n{keys}\n"


def test_redis_holds_the_memory_that_its_client_does_not(tmp_path):
    findings = judged(
        tmp_path,
        """[subject.a]
        samples = 2
        server = ["redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", "", "--dir", "{work}"]
        ready = ["redis-cli", "-p", "{port}", "ping"]
        command = ["redis-benchmark", "-p", "{port}", "-t", "set", "-n", "2000", "-r", "100000", "-d", "50000", "-q"]
        extract.rps = { regex = '([\\d.]+) requests per second', unit = "1/s" }
        """
        + gate("server", "kind = 'limit'\nmetric = 'server.peak_rss'\nat_most = '64MiB'")
        + gate("client", "kind = 'limit'\nmetric = 'peak_rss'\nat_most = '1GiB'")
        + gate("cpu", "kind = 'limit'\nmetric = 'server.cpu'\nat_least = '1ms'")
        + gate("rate", "kind = 'limit'\nmetric = 'reported.rps'\nat_least = '1/s'"),
    )
    results = {name: finding["result"] for name, finding in findings.items()}
    assert results == {"server": "fail", "client": "abstain", "cpu": "pass", "rate": "pass"}


def nginx(name, answer):
    """It runs as a daemon, with a worker."""
    http = f"access_log off; server {{ listen 127.0.0.1:{{port}}; {answer} }}"
    return f"""[subject.{name}]
        samples = 1
        warmups = 0
        setup = '''echo "pid pid; events {{}} http {{ {http} }}" > {{work}}/conf'''
        server = ["nginx", "-p", "{{work}}", "-c", "conf", "-e", "stderr"]
        command = ["wrk", "-d1s", "-t1", "--latency", "http://127.0.0.1:{{port}}/"]
        extract.rps = {{ regex = 'Requests/sec:\\s+([\\d.]+)', unit = "1/s" }}
        extract.p99 = {{ regex = '^\\s+99%\\s+([\\d.]+)(us|ms|s)' }}
        """


def test_nginx_is_judged_by_what_wrk_prints(tmp_path):
    ratio = "kind = 'ratio'\nbaseline = 'b'\nconfidence = 'none'\n"
    findings = judged(
        tmp_path,
        nginx("a", "return 200 ok;")
        + nginx("b", "return 200 ok;")
        + gate("rate", ratio + "metric = 'reported.rps'\nat_least = 0.001")
        + gate("upside-down", ratio + "metric = 'reported.rps'\nat_most = 1000")
        + gate("wall", ratio + "metric = 'wall'\nat_most = 1000")
        + gate("cpu", ratio + "metric = 'server.cpu'\nat_most = 1000")
        + gate("p99", "kind = 'limit'\nmetric = 'reported.p99'\nat_most = '1us'"),
    )
    results = {name: finding["result"] for name, finding in findings.items()}
    assert results == {"rate": "pass", "upside-down": "abstain", "wall": "abstain", "cpu": "abstain", "p99": "fail"}


def test_errors_that_are_served_quickly_fail(tmp_path):
    limit = gate("rate", "kind = 'limit'\nmetric = 'reported.rps'\nat_least = 1")
    assert judged(tmp_path, nginx("a", "return 500;") + limit)["rate"]["result"] == "fail"

"""The example rules, by Prometheus's own tool and against metrics that Siphon really gave."""

import json
import subprocess
from urllib.request import ProxyHandler, build_opener

import yaml

from tests.support.postgres import free_port
from tests.support.site import ROOT, hold, records

RULES = ROOT / "packaging" / "system" / "prometheus-rules.yaml"


def promtool(*args, stdin=""):
    done = subprocess.run([ROOT / "build/prometheus/usr/bin/promtool", *args], input=stdin,
                          text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_fire_for_a_held_run_and_for_nothing_else(site, home, tmp_path):
    home.sign_offline(site)
    hold(site, records(a="A"), records(b="A"))
    home.hear(site)
    home.config["console"] = {"listen": f"127.0.0.1:{free_port()}"}
    with home.serve():
        url = f"http://{home.config['console']['listen']}/metrics"
        fleet = build_opener(ProxyHandler({})).open(url).read().decode()
    site.config["alerts"] = [{"type": "slack", "url": "http://127.0.0.1:1"}]
    metrics = site.run("status", "--prometheus", exit=3).stdout + fleet
    promtool("check", "metrics", stdin=metrics)
    promtool("check", "rules", RULES)

    rules = [rule for group in yaml.safe_load(RULES.read_text())["groups"]
             for rule in group["rules"]]
    named = {word.split("{")[0] for rule in rules for word in rule["expr"].replace("(", " ").split()
             if word.startswith("siphon_")}
    assert all(f"# TYPE {name} gauge" in metrics for name in named)
    samples = [line.rsplit(" ", 1) for line in metrics.splitlines() if line[0] != "#"]
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{value}+0x90"} for name, value in samples],
        "promql_expr_test": [{
            "expr": "count by (alertname) (ALERTS{alertstate='firing'})", "eval_time": "80m",
            "exp_samples": [{"labels": f"{{alertname='{name}'}}", "value": 1}
                            for name in ("SiphonRunHeld", "SiphonSitesHeld")]}]}]}))
    promtool("test", "rules", tmp_path / "test.yaml")

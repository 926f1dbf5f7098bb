"""A real evaluation of a group of environments, against a scripted model on the loopback address."""

import itertools
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import verifiers as vf
from datasets import Dataset
from letters import completions, report


class Relative(vf.Rubric):
    async def score_group(self, states):
        await super().score_group(states)
        best = max(state["reward"] for state in states)
        for state in states:
            state["reward"] -= best


def tagged(completion, answer, parser, **kwargs):
    return float(parser.parse_answer(completion) == answer)


def finished(state, **kwargs):
    return len(state["stop_condition"]) + len(state["trajectory"][-1]["response"].message.finish_reason)


def rank(completions, **kwargs) -> list[float]:
    sizes = [len(turns[-1]["content"] or "") for turns in completions]
    return [float(sorted(sizes).index(size)) for size in sizes]


def load_environment():
    parser = vf.XMLParser(["answer"])
    rubrics = [vf.Rubric([tagged, finished], [2, 0.5], parser), Relative([rank])]
    members = [
        vf.SingleTurnEnv(
            dataset=Dataset.from_list([{"question": question, "answer": "7"}]),
            system_prompt="Use <answer> tags.",
            parser=parser,
            rubric=rubric,
        )
        for question, rubric in zip(["3+4?", "9-2?"], rubrics, strict=True)
    ]
    return vf.EnvGroup(members, ["sums", "differences"])


class ScriptedModel(BaseHTTPRequestHandler):
    replies = None

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        reply = next(self.replies.setdefault(asked, itertools.cycle(completions())))
        message = {"role": "assistant", "content": reply}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        fields = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
        body = json.dumps(fields | {"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ScriptedModel.replies = {}
    server = HTTPServer(("127.0.0.1", 0), ScriptedModel)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["SCRIPTED_KEY"] = "none"
    client = vf.ClientConfig(
        api_base_url=f"http://127.0.0.1:{server.server_port}/v1", api_key_var="SCRIPTED_KEY"
    )
    outputs = load_environment().evaluate_sync(client, "m", rollouts_per_example=len(completions()))[
        "outputs"
    ]
    outputs.sort(key=lambda one: (one["example_id"], completions().index(one["completion"][-1]["content"])))
    prompts = ["\n".join(turn["content"] for turn in one["prompt"]) for one in outputs]
    report({"scores": [one["reward"] for one in outputs], "prompts": list(dict.fromkeys(prompts))})

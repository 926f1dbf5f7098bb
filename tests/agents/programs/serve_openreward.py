"""Serves OpenReward's example, and prints its port and what TRL's own adapter scores two answers."""

import json
import os
import runpy
import socket
import threading
from pathlib import Path

import openreward
import uvicorn
from trl.experimental.openreward import OpenRewardSpec

example = runpy.run_path(str(Path(openreward.__file__).parent / "templates/basic/server.py.tmpl"))
app = example["Server"]([example["BasicEnvironment"]]).app
listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
threading.Thread(target=server.run, args=([listener],), daemon=True).start()

url = os.environ["OPENREWARD_API_URL"] = os.environ["OPENREWARD_SESSION_URL"] = f"http://127.0.0.1:{port}"
spec = OpenRewardSpec(url, env_name="basicenvironment")
environment, scores = spec.environment_factory(), []
for answer in ("4", "5"):
    environment.reset(**spec.train_dataset[0])
    environment.answer(answer=answer)
    scores += spec.reward_funcs(environments=[environment])
print(json.dumps([port, scores]), flush=True)
# The server logs each request, and would block once nobody reads the pipe.
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
threading.Event().wait()

"""Serves examples from NeMo Gym's wheel, each under its name, and prints the port and their folder."""

import importlib
import json
import socket
import sys
from pathlib import Path
from unittest.mock import MagicMock

import uvicorn
from fastapi import FastAPI
from nemo_gym.base_resources_server import SimpleResourcesServer
from nemo_gym.server_utils import ServerClient

app = FastAPI()
for name in sys.argv[1:]:
    module = importlib.import_module(f"resources_servers.{name}.app")
    [kind] = [one for one in SimpleResourcesServer.__subclasses__() if one.__module__ == module.__name__]
    config = kind.model_fields["config"].annotation(host="127.0.0.1", port=0, entrypoint="", name="")
    app.mount(f"/{name}", kind(config=config, server_client=MagicMock(spec=ServerClient)).setup_webserver())
listener = socket.create_server(("127.0.0.1", 0))
print(json.dumps([listener.getsockname()[1], str(Path(module.__file__).parents[1])]), flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])

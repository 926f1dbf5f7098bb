"""Takes the place of the model's handler, so that all around it is tested without torch."""

import os

LIMIT = 40


class Counter:
    def __init__(self, request):
        self.log = os.path.join(request["location"], "calls.log")

    def load(self, _):
        return {
            "commit": None,
            "device": "cpu",
            "dtype": "float32",
            "form": "pair",
            "label": None,
            "max_length": LIMIT,
        }

    def __call__(self, batch):
        replies = [messages[-1]["content"] for messages in batch]
        with open(self.log, "a") as file:
            print(len(batch), file=file)
        if "crash" in replies:
            os._exit(1)
        # As in a real model, the last digits depend on the batch.
        return [
            (len(text[:LIMIT]) + len(batch) * 1e-7, text[:LIMIT] * (len(text) > LIMIT)) for text in replies
        ]


def start(request):
    return Counter(request)

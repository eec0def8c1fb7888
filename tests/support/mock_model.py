"""A scripted model on loopback, in three vendors' formats: it searches, reads the hit, and ends.

Run with LOG COMMAND..., it serves while that command runs, and logs each request.
"""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8099
URL = f"http://127.0.0.1:{PORT}"
READ_LINE = "2:    height = image.height"
LAST_WORDS = "The thumbnail is made in app/images.py."


def next_call(request):
    """The tool's name as the host gave it, and its arguments; or None to end."""
    offered = json.dumps(request.get("tools", []))
    said = json.dumps([request.get(key) for key in ("messages", "input", "contents")])
    place = re.search(r"app/images\.py:\d+-\d+", said)
    tool, arguments = (
        ("read_file", {"places": [place[0]]})
        if place
        else ("search", {"queries": ["shrink a picture", "resize image"]})
    )
    name = re.search(rf'"name": "(\w*semchan_{tool})"', offered)
    if not name and '"ToolSearch"' in offered and "select:mcp" not in said:
        # At first, Claude Code shows only the tools' names.
        wanted = "mcp__semchan__semchan_search,mcp__semchan__semchan_read_file"
        return "ToolSearch", {"query": f"select:{wanted}"}
    return (name[1], arguments) if name and READ_LINE not in said else None


def anthropic(request, call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{call[0]}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(request['messages'])}", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def openai(request, call):
    content = [{"type": "output_text", "text": LAST_WORDS}]
    item = {"type": "message", "role": "assistant", "content": content}
    if call:
        item = {"type": "function_call", "call_id": call[0], "name": call[0]}
        item["arguments"] = json.dumps(call[1])
        for tool in request["tools"]:
            if tool["type"] == "namespace" and call[0] in json.dumps(tool):
                item["namespace"] = tool["name"]
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def gemini(_, call):
    part = {"text": LAST_WORDS}
    if call:
        part = {"functionCall": {"name": call[0], "args": call[1] | {"wait_for_previous": True}}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


FORMATS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        events = next((each for end, each in FORMATS.items() if path.endswith(end)), None)
        if events is None:
            return self.send_error(404)
        print(json.dumps(request), file=self.server.log, flush=True)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(request, next_call(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with open(sys.argv[1], "w") as log, ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
        server.log = log
        threading.Thread(target=server.serve_forever, daemon=True).start()
        status = subprocess.run(sys.argv[2:], stdin=subprocess.DEVNULL, timeout=150).returncode
        server.shutdown()
    sys.exit(status)

"""Messages from a rosbridge WebSocket, which is how Unity simulations publish."""

import base64
import json
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from pitsight.errors import InputError, UnavailableError
from pitsight.ros.messages import CLOUD, Message

MAX_MESSAGE_BYTES = 256 << 20
MALFORMED = (AttributeError, TypeError, ValueError, RecursionError)
ASK_S, SILENCE_S = 3.0, 30.0
CLOUD_QUEUE, POSE_QUEUE = 20, 1000
USUAL_TOPICS = {
    "/tf": "tf2_msgs/TFMessage",
    "/tf_static": "tf2_msgs/TFMessage",
    "/gazebo/model_states": "gazebo_msgs/ModelStates",
    "/clock": "rosgraph_msgs/Clock",
}


class Bridge:
    def __init__(self, socket: ClientConnection, cloud_topic: str | None) -> None:
        self._socket = socket
        asked = {cloud_topic: f"sensor_msgs/{CLOUD}"} if cloud_topic else {}
        self._types = self._advertised() or {**USUAL_TOPICS, **asked}
        self.topics = {topic: kind.rpartition("/")[2] for topic, kind in self._types.items()}

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """Until the connection ends, is silent for half a minute, or sends what is no message."""
        with suppress(ConnectionClosed, TimeoutError, *MALFORMED):
            for topic in topics:
                queue = CLOUD_QUEUE if self.topics[topic] == CLOUD else POSE_QUEUE
                self._send(op="subscribe", topic=topic, type=self._types[topic], queue_length=queue)
            while True:
                said = self._receive(SILENCE_S)
                if getattr(said, "op", None) == "publish" and said.topic in topics:
                    if isinstance(data := getattr(said.msg, "data", None), str | list):
                        said.msg.data = base64.b64decode(data) if isinstance(data, str) else bytes(data)
                    yield Message(said.topic, self.topics[said.topic], time.time_ns(), said.msg)

    def _advertised(self) -> dict[str, str]:
        """Empty if the bridge runs without rosapi."""
        deadline = time.monotonic() + ASK_S
        with suppress(ConnectionClosed, TimeoutError, AttributeError):
            self._send(op="call_service", service="/rosapi/topics", id="topics")
            while (said := self._receive(deadline - time.monotonic())).op != "service_response":
                pass
            return dict(zip(said.values.topics, said.values.types, strict=True))
        return {}

    def _send(self, **message: object) -> None:
        self._socket.send(json.dumps(message))

    def _receive(self, timeout_s: float) -> Any:
        return json.loads(self._socket.recv(timeout_s), object_hook=lambda values: SimpleNamespace(**values))


@contextmanager
def open_bridge(url: str, cloud_topic: str | None) -> Iterator[Bridge]:
    try:
        socket = connect(url, max_size=MAX_MESSAGE_BYTES, compression=None, proxy=None, close_timeout=1)
    except (OSError, WebSocketException, ValueError) as error:
        raise UnavailableError(
            f"Cannot connect to the rosbridge ({error}); check that it runs there."
        ) from None
    with socket:
        try:
            yield Bridge(socket, cloud_topic)
        except MALFORMED as error:
            raise InputError(
                f"The rosbridge sent something that is not a usual ROS message ({error})."
            ) from error

"""The bridge's loop: TCP to LSL one way, ZeroMQ to TCP and LSL the other."""

import select
from contextlib import ExitStack, closing

from cohelm_models.firefighter.original import MarkerReader, MessageReader
from cohelm_models.task import firefighter_task
from cohelm_service.bridge.config import BridgeConfig
from cohelm_service.bridge.publisher import Publisher
from cohelm_service.bridge.steering import Steering
from cohelm_service.bridge.tcp import Listener, Notify

_TURN_S = 0.005
"""The longest that a command waits. A message wakes the loop at once."""


class Bridge:
    """Listens from the moment that it is made. Call `turn` again and again, then `close`."""

    def __init__(self, config: BridgeConfig, notify: Notify) -> None:
        task = firefighter_task()
        with ExitStack() as stack:
            self.messages = Listener("messages", config.message_port, MessageReader, notify)
            stack.enter_context(closing(self.messages))
            self.markers = Listener("markers", config.marker_port, MarkerReader, notify)
            stack.enter_context(closing(self.markers))
            self._publisher = Publisher(task)
            self._steering = None
            if actions := config.actions:
                self._steering = Steering(task, actions, config.link, config.quit_after_s, notify)
                stack.enter_context(closing(self._steering))
            self._resources = stack.pop_all()

    def turn(self) -> None:
        select.select([*self.messages.sockets, *self.markers.sockets], [], [], _TURN_S)
        for messages in self.messages.read():
            self._publisher.publish_messages(messages)
            if self._steering:
                for message in messages:
                    self._steering.follow(message)
        for words in self.markers.read():
            self._publisher.publish_markers(words)
        if self._steering:
            self._steering.turn()

    def close(self) -> None:
        self._resources.close()

"""The terminal as a screen of cells and a stream of keys, by way of prompt_toolkit, and the scenes that it shows.

prompt_toolkit runs in a thread of its own. So the referee can call the table like any other player, while the
screen goes on following resizes and Ctrl-C even when a bot is thinking.
"""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.mouse_events import MouseButton, MouseEvent, MouseEventType
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style

from sevenup_cli.drawing.canvas import Canvas, Position
from sevenup_cli.drawing.lines import Drawing
from sevenup_cli.drawing.looks import LEAST_COLUMNS, LEAST_LINES, LOOKS, drawing_for
from sevenup_cli.drawing.pictures import Part, Picture, stacked, width_of, wrapped
from sevenup_cli.games.game import Setup
from sevenup_cli.play.front_end import Quit
from sevenup_cli.util.system import system

Words = Callable[[Drawing[Any]], Picture]
"""Text that is laid out anew for each width of the screen."""
MESSAGE_LINES = 2
"""The message always has this many lines at least, so that the cards do not jump when it changes."""
_FIXED_LINES = 3
"""The title, the prompt and the buttons."""
_MOST_TEXT_WIDTH = 100


def hides_table(width: int, height: int) -> bool:
    """Whether a window is too small to show a scene."""
    return width < LEAST_COLUMNS or height < LEAST_LINES


class Button(NamedTuple):
    """A reminder of a key or a command. A click on it types `target`."""

    label: str
    target: str


@dataclass(frozen=True)
class Scene:
    """All that a screen shows, whatever its size.

    Without a `position`, or if the cards do not fit, the screen is a page of text that starts at line `scroll`.
    `typed` is what the person has typed so far, and `note` stands at the right of the title.
    """

    setup: Setup
    names: Sequence[str]
    unicode: bool
    title: str
    message: Words
    note: str = ""
    position: Position[Any] | None = None
    prompt: Part = ""
    typed: str = ""
    buttons: Sequence[Button] = ()
    scroll: int = 0

    def paint(self, width: int, height: int) -> Canvas:
        canvas = Canvas(width, height)
        if hides_table(width, height):
            advice = f"Make the window at least {LEAST_COLUMNS} by {LEAST_LINES}, or type quit and use --plain."
            canvas.paste(0, 0, Canvas.of([*wrapped(advice, width), *wrapped(self.typed, width)]))
            return canvas
        margin = (width - self._text_width(width)) // 2
        message = self.message(self._drawing(self._text_width(width)))
        room = height - _FIXED_LINES - max(MESSAGE_LINES, len(message))
        art = LOOKS[self.setup.variant.name].art(self._drawing(width), self.position) if self.position else None
        for blocks in art.layouts() if art else ():
            if sum(block.height for block in blocks) <= room and all(block.width <= width for block in blocks):
                _spread(canvas, blocks, room)
                canvas.paste(margin, 1 + room, Canvas.of(message))
                break
        else:
            self._paint_page(canvas, margin)
        self._paint_bars(canvas, margin, art.statuses() if art else ())
        return canvas

    def most_scroll(self, width: int, height: int) -> int:
        """Return how far the page can be scrolled."""
        return max(0, len(self._page(width)) - (height - _FIXED_LINES - 1))

    def _text_width(self, width: int) -> int:
        return min(width - 2, _MOST_TEXT_WIDTH)

    def _drawing(self, width: int) -> Drawing[Any]:
        return drawing_for(self.setup, self.names, self.unicode, width)

    def _page(self, width: int) -> Picture:
        drawing = self._drawing(self._text_width(width))
        position = self.position
        if position is None or position.covered:
            return self.message(drawing)
        return stacked(self.message(drawing), drawing.overview(position.everyone or [position.seen], position.you))

    def _paint_page(self, canvas: Canvas, margin: int) -> None:
        lines = canvas.height - _FIXED_LINES - 1
        most = self.most_scroll(canvas.width, canvas.height)
        top = min(self.scroll, most)
        canvas.paste(margin, 1, Canvas.of(self._page(canvas.width)[top : top + lines]))
        if most:
            canvas.put(margin, 1 + lines, "(There is more: scroll with the up and down keys.)", "dim")

    def _paint_bars(self, canvas: Canvas, margin: int, statuses: Sequence[str]) -> None:
        last = canvas.height - 1
        for y in (0, last):
            canvas.put(0, y, " " * canvas.width, "bar")
        title = f"Seven Up: {self.title}"
        if width_of(f"{title}  {self.note}") > canvas.width - 2 * margin:
            title = self.title
        canvas.put(margin, 0, title, "bar heading")
        if self.note:
            canvas.put(canvas.width - margin - width_of(self.note) - 2, 0, f"  {self.note}", "bar")
        x = canvas.put(margin, last - 1, f"> {self.typed}_", "accent") + 2 if self.typed else margin
        canvas.write(x, last - 1, self.prompt)
        x = margin
        for button in self.buttons:
            x = canvas.put(x, last, f"[{button.label}]", "bar button", button.target) + 1
        status = next((text for text in statuses if x + len(text) <= canvas.width - margin), "")
        canvas.put(canvas.width - margin - len(status), last, status, "bar")


def _spread(canvas: Canvas, blocks: Sequence[Canvas], room: int) -> None:
    """Centre the blocks under the title, and share out the spare lines around them."""
    spare = room - sum(block.height for block in blocks)
    gap = min(2, spare // len(blocks))
    y = 1 + (spare - gap * (len(blocks) - 1)) // 2
    for block in blocks:
        canvas.paste((canvas.width - block.width) // 2, y, block)
        y += block.height + gap


# Every cell gets both of its colours from here, so the table looks the same in a light terminal and a dark one.
_COLOURS = {
    "felt": "bg:#005f00 #ffffff",
    "bar": "bg:#262626 #d0d0d0",
    "button": "#ffd75f",
    "heading": "bold",
    "dim": "#afd7af",
    "accent": "#ffff5f bold",
    "outline": "#87af87",
    "card": "bg:#ffffff #000000",
    "muted": "bg:#c6c6c6 #303030",
    "latest": "bg:#ffff87 #000000 bold",
    "selected": "bg:#87d7ff #000000 bold",
    "back": "bg:#005faf #ffffff",
    "pattern": "#5f87d7",
    "red": "#d70000",
    "edge": "#949494",
}
_NO_COLOURS = {"heading": "bold", "accent": "bold", "latest": "bold", "selected": "bold reverse"}
_KEY_NAMES = {name: name for name in ("left", "right", "up", "down", "home", "end", "enter", "backspace", "escape")}
_KEY_NAMES |= {"tab": "right", "s-tab": "left", "c-j": "enter", "c-u": "escape"}
_SIZE_CHECK_SECONDS = 0.1
_WHEEL = {MouseEventType.SCROLL_UP: "scroll-up", MouseEventType.SCROLL_DOWN: "scroll-down"}


class Key(NamedTuple):
    """Something that the person did. `name` is that of a special key, or `text` or `click` for those that have text."""

    name: str
    text: str = ""


class Screen:
    """Shows one scene at a time, and collects keys and clicks. `full_screen` makes one."""

    def __init__(self, colour: bool) -> None:
        self.was_touched = False
        self._scene: Scene | None = None
        self._painted_size = (0, 0)
        self._inputs: SimpleQueue[Key | Exception] = SimpleQueue()
        self._started = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._app: Application[None] = Application(
            Layout(Window(FormattedTextControl(self._fragments), style="class:felt")),
            key_bindings=self._key_bindings(),
            style=Style.from_dict(_COLOURS if colour else _NO_COLOURS),
            include_default_pygments_style=False,
            color_depth=None if colour else ColorDepth.MONOCHROME,
            full_screen=True,
            mouse_support=True,
            terminal_size_polling_interval=None,
        )
        self._app.ttimeoutlen = 0.1

    @property
    def size(self) -> tuple[int, int]:
        """The columns and the lines."""
        size = self._app.output.get_size()
        return size.columns, size.rows

    def show(self, scene: Scene) -> None:
        self._scene = scene
        self._app.invalidate()

    def read(self) -> Key:
        """Wait for the next key. Raises `Quit` at Ctrl-D, and if the terminal is gone."""
        key = self.wait(None)
        assert key is not None
        return key

    def wait(self, seconds: float | None) -> Key | None:
        """Like `read`, but gives `None` if no key comes in this time."""
        try:
            received = self._inputs.get(timeout=seconds)
        except Empty:
            return None
        if isinstance(received, Exception):
            raise received
        self.was_touched = True
        return received

    def open(self) -> None:
        self._thread.start()
        self._started.wait()

    def drop_keys(self) -> None:
        """Forget what was typed ahead, since it was meant for an earlier scene."""
        while self.wait(0):
            pass

    def close(self) -> None:
        """Give the terminal back as it was."""
        if not self._thread.is_alive():
            return
        self._started.wait()
        if loop := self._app.loop:
            with suppress(RuntimeError):  # The loop has just ended by itself.
                loop.call_soon_threadsafe(self._exit)
        self._thread.join()

    # What follows runs in the screen's own thread.

    def _run(self) -> None:
        try:
            self._app.run(pre_run=self._on_start, handle_sigint=False, set_exception_handler=False)
        except EOFError:
            self._inputs.put(Quit())
        except Exception as error:
            self._inputs.put(error)
        finally:
            self._started.set()

    def _on_start(self) -> None:
        self._app.create_background_task(self._follow_size())
        self._started.set()

    async def _follow_size(self) -> None:
        """Only the main thread can be told of a resize, and prompt_toolkit's own polling misses an early one."""
        while True:
            await asyncio.sleep(_SIZE_CHECK_SECONDS)
            if self.size != self._painted_size:
                self._app.invalidate()

    def _exit(self) -> None:
        if not self._app.is_done:
            self._app.exit()

    def _fragments(self) -> StyleAndTextTuples:
        self._painted_size = self.size
        if self._scene is None:
            return []
        try:
            canvas = self._scene.paint(*self._painted_size)
        except Exception as error:
            self._inputs.put(error)
            return []
        fragments: StyleAndTextTuples = []
        for cells in canvas.lines():
            for text, style, target in cells:
                classes = " ".join(f"class:{name}" for name in style.split())
                fragments.append((classes, text, partial(self._on_mouse, target)))
            fragments.append(("", "\n"))
        return fragments[:-1]

    def _on_mouse(self, target: str, event: MouseEvent) -> object:
        if event.event_type in _WHEEL:
            self._inputs.put(Key(_WHEEL[event.event_type]))
        elif event.event_type == MouseEventType.MOUSE_DOWN and event.button == MouseButton.LEFT:
            self._inputs.put(Key("click", target))
        return NotImplemented  # This tells prompt_toolkit that nothing needs drawing yet.

    def _key_bindings(self) -> KeyBindings:
        bindings = KeyBindings()

        def bind(key: str, action: Callable[[], object]) -> None:
            def handle(event: KeyPressEvent) -> None:
                action()

            bindings.add(key, eager=True)(handle)

        for key, name in _KEY_NAMES.items():
            bind(key, partial(self._inputs.put, Key(name)))
        bind("c-d", lambda: self._inputs.put(Quit()))
        bind("c-l", lambda: self._app.renderer.clear())
        # The terminal passes these two on as plain keys, so the signals that they stand for are sent from here.
        bind("c-c", self._interrupt)
        bind("c-z", lambda: run_in_terminal(system.suspend))
        bindings.add("<any>")(self._on_text)
        bindings.add("<bracketed-paste>")(self._on_text)
        return bindings

    def _interrupt(self) -> None:
        signal.raise_signal(signal.SIGINT)
        self._inputs.put(Key("other"))  # Only the main thread handles a signal, and it is waiting for a key.

    def _on_text(self, event: KeyPressEvent) -> None:
        text = event.data.strip("\r\n")
        self._inputs.put(Key("text", text) if text.isprintable() else Key("other"))


@contextmanager
def full_screen(colour: bool) -> Iterator[Screen]:
    """Take over the terminal, and restore it however the block ends."""
    screen = Screen(colour)
    try:
        screen.open()
        yield screen
    finally:
        screen.close()


def read_scrolling(screen: Screen, scene: Scene) -> Key:
    """Show a scene, and wait for a key other than those that scroll it."""
    steps = {"up": -1, "scroll-up": -1, "down": 1, "scroll-down": 1}
    while True:
        screen.show(scene)
        key = screen.read()
        if key.name not in steps:
            return key
        scroll = min(scene.scroll + steps[key.name], scene.most_scroll(*screen.size))
        scene = replace(scene, scroll=max(0, scroll))

"""A stand-in for the real game: a real Lua that runs the installed mod, over our engine.

As a program, it takes a game folder and level files. It opens the next level after each win.
"""

import importlib
import sys
import time
from pathlib import Path

from babaisai.game import load_board

HOOKS = "always level_start level_restart command_given undoed_after level_win level_win_after"
KEYS = {"right": "r", "up": "u", "left": "l", "down": "d", "idle": "w"}

# The game's side of the interface, with none of Lua's ways to reach the system.
_INTERFACE = b"""
local folder, run = ..., dofile
io, os, require, package, debug, python, load, loadfile, loadstring = nil
UNITNAME, XPOS, YPOS, DIR, ZLAYER, DEAD = 1, 1, 2, 3, 4, 1
function dofile(path) return run(folder .. "/" .. path) end
mod_hook_functions, mmf = {}, {}
local ids, units = {}, {}
function MF_getunits() return ids end
function mmf.newObject(id) return units[id] end
return function(rows)
    ids, units = {}, {}
    for index, row in ipairs(rows) do
        local id = index + 0.0000000679657
        ids[index] = id
        units[id] = {strings = {row[1]}, values = row[2], flags = {row[3]}}
    end
end
"""


class StandIn:
    """The options are what the game's interface leaves open.

    `delay` is the number of frames after which a command takes effect. `counts_idle` says whether
    undo counts a move that changed nothing. `types` gives words their type, if the game tells it.
    """

    def __init__(self, folder, lua="lua53", delay=0, counts_idle=False, types=None):
        self.data, self.version = Path(folder, "Data"), lua
        self.delay, self.counts_idle, self.types = delay, counts_idle, types
        self.world, self.level_type = "baba", "0"
        self.play = lambda board, move: board.play(move)
        self.after_win = lambda: None
        self.extra_units = []  # (name, x, y), which our engine knows nothing of
        self.commands, self.stored, self.paused = [], {}, False
        self.boot()

    def boot(self):
        self.lua = importlib.import_module(f"lupa.{self.version}").LuaRuntime(encoding=None)
        self._set_units = self.lua.execute(_INTERFACE, bytes(self.data.parent))
        self.clock, self.due, self.title, self.boards = 0, [], b"", []
        self.names = names = self.lua.globals()
        for hook in HOOKS.split():
            names.mod_hook_functions[hook.encode()] = self.lua.table()
        names.command, names.undo = self.command, self.undo
        names.MF_store, names.MF_read = self._store, self._read
        names.TYPE = 5 if self.types else None
        names.roomsizex = names.roomsizey = 0
        self.load_mods()

    def load_mods(self):
        for mod in sorted(self.data.glob("Lua/*.lua")):
            self.names.dofile(f"Data/Lua/{mod.name}".encode())

    def open(self, title, board, level_type="0"):
        self.title = title if isinstance(title, bytes) else title.encode()
        self.level_type, self.boards = level_type, [board]
        self.show()
        self.hook("level_start")

    @property
    def board(self):
        return self.boards[-1]

    def frame(self):
        if self.paused:
            return
        self.clock += 1
        while self.due and self.due[0][0] <= self.clock:
            self.due.pop(0)[1]()
        self.hook("always", self.clock)

    def command(self, key, player=1):
        self.commands.append(key.decode())
        self.hook("command_given", key, player)
        self._soon(self._restart if key == b"restart_instant" else lambda: self._move(key.decode()))

    def undo(self):
        self.commands.append("undo")
        self._soon(self._undo)

    def hook(self, name, *extra):
        for function in list(self.names.mod_hook_functions[name.encode()].values()):
            function(self.lua.table(*extra))

    def show(self):
        self.names.roomsizex, self.names.roomsizey = self.board.width + 2, self.board.height + 2
        rows = [self._unit(b"undefined", 0, 0), self._unit(b"ghost", 0, 0, dead=True)]
        for piece in reversed(self.board.pieces):
            name = f"text_{piece.name}" if piece.word else piece.name
            layer = self.board.at(piece.x, piece.y).index(piece)
            rows.append(self._unit(name.encode(), piece.x, piece.y, piece.facing, layer))
        rows += [self._unit(*unit) for unit in self.extra_units]
        self._set_units(self.lua.table_from(rows, recursive=True))

    def _unit(self, name, x, y, facing="r", layer=0, dead=False):
        values = [x + 1.0, y + 1.0, "ruld".index(facing), layer, (self.types or {}).get(name, 0)]
        return [name, values, dead]

    def _soon(self, effect):
        if self.delay:
            self.due.append((self.clock + self.delay, effect))
        else:
            effect()

    def _move(self, key):
        after = self.play(self.board, KEYS[key])
        if self.counts_idle or after != self.board:
            self.boards.append(after)
        self.show()
        if after.won:
            self.hook("level_win")
            self.after_win()
            self.hook("level_win_after")

    def _undo(self):
        self.boards = self.boards[:-1] or self.boards
        self.show()
        self.hook("undoed_after")

    def _restart(self):
        self.hook("level_restart")
        self.open(self.title, self.boards[0], self.level_type)

    def _read(self, storage, group, item):
        assert (storage, group) == (b"level", b"general")
        return {b"name": self.title, b"leveltype": self.level_type.encode()}[item]

    def _store(self, storage, group, item, value):
        """Each item rewrites the file in place. Long or odd values are refused."""
        assert (storage, group) == (b"world", b"babaisai")
        assert len(value) < 255 and value.translate(None, b"._-").isalnum()
        self.stored[item] = value
        lines = [b"[general]", b"name=Caf\xe9", b"[babaisai]", *map(b"=".join, self.stored.items())]
        self.save(b"\r\n".join(lines) + b"\r\n")

    def save(self, content):
        (self.data / "Worlds" / self.world / "world_data.txt").write_bytes(content)


def main(folder, *paths):
    game = StandIn(folder)
    levels = ((Path(path).stem, load_board(path)) for path in paths)
    game.after_win = lambda: game.open(*next(levels))
    game.after_win()
    print("ready", flush=True)
    while True:
        game.frame()
        time.sleep(0.001)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Processes that outlive the command that started them, and the loopback ports that they listen on."""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

LOOPBACK = "127.0.0.1"
START_TIMEOUT_SECONDS = 120


def spawn(command: list[str], log: Path) -> "subprocess.Popen[bytes]":
    """Start `command` in the log's folder, out of reach of this terminal's Ctrl-C and hang-up."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with log.open("wb") as output:
        child = subprocess.Popen(
            command,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=flags,
        )
    # Reaps the child if it ends before we do.
    threading.Thread(target=child.wait, daemon=True).start()
    return child


def find(pid: int, command: list[str]) -> psutil.Process | None:
    """The process `pid` if it still runs `command`. Pids are recycled, so a pid alone proves nothing."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.cmdline() == command:
            return process
    return None


def end(process: psutil.Process, grace_seconds: float = 30) -> None:
    """Ask the process to exit, kill it if it does not, and return once it is gone."""
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        if not wait_until(lambda: _has_exited(process), grace_seconds):
            process.kill()
            wait_until(lambda: _has_exited(process), grace_seconds)


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    pause = 0.002
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 0.03)
    return True


def comes_up(child: "subprocess.Popen[bytes]", port: int) -> bool:
    """Wait until the child listens on the port. False if it exits first or takes too long."""
    wait_until(lambda: child.returncode is not None or listens(child.pid, port), START_TIMEOUT_SECONDS)
    return listens(child.pid, port)


def last_words(log: Path) -> str:
    return " ".join(log.read_text(errors="replace").split())[-400:] or "it printed nothing."


def listens(pid: int, port: int) -> bool:
    """Whether this very process holds the port, and not another that won the race for it."""
    try:
        sockets = psutil.Process(pid).net_connections("tcp4")
    except psutil.Error:
        return False
    return any(each.status == psutil.CONN_LISTEN and each.laddr[1] == port for each in sockets)


def free_port(wanted: int = 0) -> int:
    """`wanted`, or any free port for 0. Raises OSError if it cannot be had."""
    with socket.create_server((LOOPBACK, wanted)) as server:
        return int(server.getsockname()[1])


def _has_exited(process: psutil.Process) -> bool:
    # A container's first process often reaps nobody, and a zombie's last threads can still hold the port.
    return not process.is_running() or (process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1)

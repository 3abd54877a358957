import socket

import pytest

from regview.server import cli


def test_port_in_use_exits_with_error_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(SystemExit):
        cli.main(["--port", str(listener.getsockname()[1])])
    assert "cannot listen on 127.0.0.1" in capsys.readouterr().err

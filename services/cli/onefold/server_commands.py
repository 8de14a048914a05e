"""`onefold demo` and `onefold serve`. Help lists them without loading a server."""

from pathlib import Path


def demo(*, port: int | None = None, data_dir: Path | None = None) -> None:
    """Run every service and the web app on a sample shop.

    Args:
        port: Of the web app: 8000 by default, 0 for any free one.
        data_dir: Where all state is kept: .onefold by default.
    """
    from onefold import serving

    serving.demo(port, data_dir)


def serve(
    *services: str, port: int | None = None, data_dir: Path | None = None, host: str | None = None
) -> None:
    """Run the named services, or all of them.

    Args:
        services: analyzer, wizard-state, schema-registry, identity-resolution, export-gate
            or gateway.
        port: Of the gateway: 8000 by default, 0 for any free one.
        data_dir: Where an embedded onefold keeps its state: .onefold by default.
        host: The address to listen on: 127.0.0.1 by default.
    """
    from onefold import serving

    serving.serve(services, port, data_dir, host)

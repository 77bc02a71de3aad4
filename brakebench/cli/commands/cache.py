"""`brakebench cache`."""

from typing import Annotated

import typer


def command(
    clear: Annotated[bool, typer.Option("--clear", help="Remove every entry that no running command uses.")] = False,
) -> None:
    """Show or clear the cache of compiled FMUs and kernels."""
    from ..._support.cache import cache_info, clear_cache

    info = before = cache_info()
    if clear:
        info = clear_cache()
        print(f"Freed:   {_size_text(max(before.size - info.size, 0))}")
    print(f"Folder:  {info.folder} (to change it, set BRAKEBENCH_CACHE)")
    print(f"Entries: {info.entries:,}{', which are in use or cannot be removed' if clear and info.entries else ''}")
    print(f"Size:    {_size_text(info.size)}")
    print(f"Limit:   {_size_text(info.limit)} (to change it, set BRAKEBENCH_CACHE_LIMIT)")


def _size_text(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"

from jobs.conftest import work

__all__ = ["work"]

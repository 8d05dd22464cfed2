"""The compliance site at /admin/. Each module registers its own pages on `base.site`."""

from underwriting.admin import denial_reasons, notices, people

__all__ = ["denial_reasons", "notices", "people"]

"""The compliance site at /admin/. Each module registers its own pages on `base.site`."""

from underwriting.compliance.admin import (
    cases,
    denial_reasons,
    notices,
    people,
    policy_drafts,
    policy_versions,
    quality,
    record,
    reports,
)

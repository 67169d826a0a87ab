"""Where sql/ and reports/templates/ are: bundled in a wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_BUNDLED = _PACKAGE / "_assets"
_ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parent

SQL = _ROOT / "sql"
TEMPLATES = _ROOT / "reports" / "templates"

"""Canonical forms, the STARC family, EPIC and DARD."""

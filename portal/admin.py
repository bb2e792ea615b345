"""The admin's lists cross apps, to show names beside the logs' ids. Importing them registers them."""

from portal import admin_grants, admin_logs, admin_people

__all__ = ["admin_grants", "admin_logs", "admin_people"]

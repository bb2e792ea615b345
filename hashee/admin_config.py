from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "hashee.admin_site.HasheeAdminSite"

from django.contrib import admin


class HasheeAdminSite(admin.AdminSite):
    pass

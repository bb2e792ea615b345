from django.urls import include, path
from django.views.generic import RedirectView, TemplateView

from portal import account_views

urlpatterns = [
    path("", include("accounts.urls_pages")),
    path("settings/", RedirectView.as_view(pattern_name="profile"), name="settings"),
    path("settings/data/", TemplateView.as_view(template_name="accounts/data.html"), name="your_data"),
    path("settings/data/reset-vault/", account_views.reset_vault, name="reset_vault"),
    path("settings/data/delete-account/", account_views.delete_account, name="delete_account"),
]

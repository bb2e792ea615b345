from allauth.account import views as allauth
from django.conf import settings
from django.urls import path, re_path

from accounts import views_entry as entry
from accounts import views_security as security

# Only those of allauth's pages that are wanted: its others would sign people up, or change them unaudited.
urlpatterns = [
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/login/code/", entry.second_step, name="second_step"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/confirm/", entry.reauthenticate, name="reauthenticate"),
    path("accounts/forgot/", entry.forgot_password, name="forgot_password"),
    path("invite/<str:token>", entry.invitation, name="invitation"),
    path("reset/<str:token>", entry.reset_password, name="reset_password"),
    path("settings/security/", security.security, name="security"),
    path("settings/security/password/", security.change_password, name="account_change_password"),
    path("settings/security/sign-out/", security.sign_out_elsewhere, name="sign_out_elsewhere"),
    path("settings/security/email/", security.change_email, name="change_email"),
    path("settings/security/email/<str:token>", security.confirm_email, name="confirm_email"),
    path("settings/security/two-step/", security.set_up_second_factor, name="second_factor"),
    path("settings/security/two-step/codes/", security.new_recovery_codes, name="new_recovery_codes"),
    path("settings/security/two-step/off/", security.turn_off_second_factor, name="second_factor_off"),
    path("settings/tokens/", security.token_list, name="tokens"),
    path("settings/tokens/new/", security.new_token, name="new_token"),
    path("settings/tokens/<uuid:token_id>/revoke", security.revoke_token, name="revoke_token"),
]

if settings.HASHEE_OIDC_ISSUER:
    from accounts import views_oidc as oidc

    urlpatterns += [
        path("accounts/oidc/", oidc.start, name="oidc_start"),
        re_path(r"^accounts/(?P<provider_id>oidc)/callback/$", oidc.callback, name="openid_connect_callback"),
        path("accounts/oidc/name/", oidc.choose_name, name="oidc_choose_name"),
        path("settings/security/oidc/link/", oidc.link, name="oidc_link"),
        path("settings/security/oidc/unlink/", oidc.unlink, name="oidc_unlink"),
    ]

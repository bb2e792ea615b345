from typing import Any

from allauth.account import forms as allauth
from allauth.account.adapter import get_adapter
from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.totp.forms import ActivateTOTPForm
from django import forms
from django.contrib.auth import password_validation
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from hashee_sdk import limits


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _username_input() -> forms.TextInput:
    return forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True})


def _code_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric", "autofocus": True})
    return forms.CharField(label=_("Code"), max_length=32, widget=widget)


def password_field(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1024, widget=widget, **options)


class SignInForm(allauth.LoginForm):  # type: ignore[misc]
    password = password_field(_("Password"), "current-password")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].widget = _username_input()


class NewPasswordForm(forms.Form):
    password1 = password_field(_("New password"), "new-password", help_text=_("At least 10 characters."))
    password2 = password_field(_("The same password again"), "new-password")

    def __init__(self, *args: Any, user: User | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        user = self.user or User(username=self.cleaned_data.get("username", ""))
        password_validation.validate_password(password, user)
        return password

    def clean_password2(self) -> str:
        again: str = self.cleaned_data["password2"]
        if self.cleaned_data.get("password1", again) != again:
            raise forms.ValidationError(_("The two passwords differ."))
        return again


class UsernameForm(forms.Form):
    username = forms.CharField(label=_("Username"), max_length=150, validators=[User.username_validator])

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].widget = _username_input()

    def clean_username(self) -> str:
        username: str = User.normalize_username(self.cleaned_data["username"])
        if User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError(_("This name is taken."))
        return username


class SignUpForm(NewPasswordForm, UsernameForm):
    password1 = password_field(_("Password"), "new-password", help_text=_("At least 10 characters."))
    field_order = ["username"]


class CurrentPasswordForm(forms.Form):
    password = password_field(_("Password"), "current-password")

    def __init__(self, *args: Any, user: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        self.fields["password"].widget.attrs["autofocus"] = True

    def clean_password(self) -> None:
        # A wrong guess counts against the same limit as one on the sign-in page.
        if not get_adapter().reauthenticate(self.user, self.cleaned_data["password"]):
            raise forms.ValidationError(_("That is not your password."))


class ForgottenForm(forms.Form):
    name = forms.CharField(label=_("Username or email address"), max_length=254, widget=_username_input())


class EmailForm(forms.Form):
    address = forms.EmailField(label=_("Email address"), max_length=254, required=False)


class CodeForm(AuthenticateForm):  # type: ignore[misc]
    code = _code_field()


class FirstCodeForm(ActivateTOTPForm):  # type: ignore[misc]
    code = _code_field()


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        widget=forms.TextInput({"autofocus": True}),
        max_length=limits.NAME_CHARS,
        help_text=_("Where you will use it, such as “laptop”."),
    )
    full_access = forms.BooleanField(
        label=_("Full access"),
        required=False,
        help_text=_(
            "It can then also approve requests, read your vault and take everything out. "
            "So can any program on that computer that finds it beside your vault key."
        ),
    )


class OwnNameForm(forms.Form):
    """Makes someone stop and type, before what cannot be undone."""

    name = forms.CharField(
        label=_("Type your username to confirm"),
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}),
    )

    def __init__(self, *args: Any, user: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_name(self) -> None:
        if self.cleaned_data["name"].lower() != self.user.username.lower():
            raise forms.ValidationError(_("That is not your username."))

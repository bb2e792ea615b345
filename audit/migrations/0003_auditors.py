from django.db import migrations

from audit import auditors


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0002_guards"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]
    operations = [migrations.RunPython(lambda apps, editor: auditors.create_group(apps))]

from django.db import migrations

from audit import triggers


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial")]
    # It has no reverse: that would be a switch that turns the guards off.
    operations = [migrations.RunPython(lambda apps, editor: triggers.install(editor.connection))]

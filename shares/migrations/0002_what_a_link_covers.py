from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("shares", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="share",
            name="covered_change",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="share",
            name="covered_count",
            field=models.IntegerField(default=0),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("components", "0029_smaller_turns"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="message",
            name="components__sender__c7e7bd_idx",
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                fields=["sender_id", "stream", "role", "created_at", "turn_id"],
                name="components__sender__626bb6_idx",
            ),
        ),
    ]

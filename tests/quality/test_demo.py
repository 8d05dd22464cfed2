from django.utils import timezone

from underwriting.compliance.audit.verify import verify_all
from underwriting.compliance.quality.reviewing import open_to
from underwriting.embedded.sample_history import MAX_BATCH_AMOUNT, in_the_past, load_history
from underwriting.embedded.sample_quality import load_quality_reviews
from underwriting.embedded.samples import load_sample_lender, load_starter_policy
from underwriting.models import Event, QualityAnswer, QualityFinding


def test_the_demo_has_reviews_that_are_finished_and_others_that_wait(underwriter, supervisor):
    load_sample_lender()
    with in_the_past() as clock:
        load_starter_policy(max_batch_amount=MAX_BATCH_AMOUNT)
        load_history(clock, cases=24)
        load_quality_reviews(clock)
    assert (
        QualityFinding.objects.count() == QualityAnswer.objects.filter(had_looked=False).count() > 0
    )
    assert open_to(underwriter)
    assert Event.objects.latest("at").at <= timezone.now()
    assert list(verify_all()) == []

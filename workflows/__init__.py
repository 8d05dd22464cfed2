"""What talks to Temporal: the workflow, its activities, the dispatcher and the reconciler."""

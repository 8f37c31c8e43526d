"""World sets, modal operators and the model checker."""

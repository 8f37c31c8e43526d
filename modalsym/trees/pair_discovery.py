def discover_pairs(*a, **k):
    pass

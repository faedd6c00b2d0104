def complete(outcome):
    return outcome

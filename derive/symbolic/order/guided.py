def prove(statement, signs, lemmas):
    return None

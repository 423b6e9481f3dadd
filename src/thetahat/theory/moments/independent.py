def expect(term, context, recurse):
    return None

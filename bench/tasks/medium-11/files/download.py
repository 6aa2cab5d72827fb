def title(name):
    return name

def accept(name, size):
    return size <= 5000

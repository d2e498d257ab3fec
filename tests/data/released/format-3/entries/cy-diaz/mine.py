class Mine:
    def __init__(self, hello):
        pass

    def move(self, turn):
        return turn["legal"][0]

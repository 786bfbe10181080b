RULES = ("honest",)

def article(noun):
    return "an" if noun[0] in "aeiou" else "a"

import argparse
import re
from collections import Counter


def main():
    parser = argparse.ArgumentParser(description="Show the most frequent words.")
    parser.add_argument("file")
    parser.add_argument("--top", type=int, default=10, help="how many words to show")
    args = parser.parse_args()
    with open(args.file, encoding="utf-8") as source:
        words = re.findall(r"[a-z]+", source.read().lower())
    counts = Counter(words)
    for word, count in counts.most_common(args.top):
        print(word, count)


if __name__ == "__main__":
    main()

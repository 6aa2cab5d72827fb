from net import join_url


def feed_url(site):
    return join_url(site, "feed.xml")

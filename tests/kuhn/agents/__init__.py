from cardenvs.agents import Kit
from tests.kuhn.agents import honest

KIT = Kit(rules={"honest": honest})

"""Every GraphQL operation. Input objects are spelled out, so that checking against the schema covers their fields."""

VIEWER = "query Viewer { viewer { id name organization { name } } }"

USER = "query User($id: String!) { user(id: $id) { active app guest } }"

SESSIONS = """
query Sessions($after: String) {
  page: agentSessions(first: 25, after: $after, orderBy: createdAt) {
    nodes {
      id createdAt appUser { id } creator { id name app } comment { body user { id } }
      issue { id identifier title description url }
    }
    pageInfo { hasNextPage endCursor }
  }
}"""

PROMPTS = """
query Prompts($since: DateTimeOrDuration!, $after: String) {
  page: agentActivities(
    first: 25, after: $after, orderBy: createdAt, filter: {type: {eq: "prompt"}, createdAt: {gte: $since}}
  ) {
    nodes {
      id createdAt signal user { id name app } content { ... on AgentActivityPromptContent { body } }
      agentSession { id appUser { id } issue { id identifier title description url } }
    }
    pageInfo { hasNextPage endCursor }
  }
}"""

FIND_ACTIVITY = "query FindActivity($id: ID!) { agentActivities(first: 1, filter: {id: {eq: $id}}) { nodes { id } } }"

CREATE_ACTIVITY = """
mutation CreateActivity(
  $id: String!, $session: String!, $content: JSONObject!, $ephemeral: Boolean, $signal: AgentActivitySignal,
  $metadata: JSONObject
) {
  agentActivityCreate(input: {
    id: $id, agentSessionId: $session, content: $content, ephemeral: $ephemeral, signal: $signal,
    signalMetadata: $metadata
  }) { success }
}"""

SET_PLAN = """
mutation SetPlan($session: String!, $plan: JSONObject!) {
  agentSessionUpdate(id: $session, input: {plan: $plan}) { success }
}"""

ADD_LINK = """
mutation AddLink($session: String!, $label: String!, $url: String!) {
  agentSessionUpdate(id: $session, input: {addedExternalUrls: [{label: $label, url: $url}]}) { success }
}"""

SUGGEST_REPOSITORIES = """
query SuggestRepositories($issue: String!, $session: String!, $candidates: [CandidateRepository!]!) {
  issueRepositorySuggestions(issueId: $issue, agentSessionId: $session, candidateRepositories: $candidates) {
    suggestions { hostname repositoryFullName confidence }
  }
}"""


def candidate(hostname: str, full_name: str) -> dict[str, str]:
    """A `CandidateRepository`."""
    return {"hostname": hostname, "repositoryFullName": full_name}

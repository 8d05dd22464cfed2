from underwriting.models.people import DECIDERS, Role, User

__all__ = ["DECIDERS", "Role", "User"]

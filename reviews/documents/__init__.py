"""The documents on a case, and the worksheet that turns them into verified income."""

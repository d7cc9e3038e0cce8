from django.urls import include, path

from components.web.api import api
from components.web.http.handlers import healthz

urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", api.urls),
    path("v1/", include("components.web.completions.views")),
    path("chat/", include("components.web.site.urls")),
    path("", include("components.web.urls")),
]

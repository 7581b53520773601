import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.Context;
import org.apache.catalina.Globals;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.servlets.DefaultServlet;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.http11.Http11NioProtocol;

/** Serves a folder's files, and echoes what is posted. Arguments: PORT FOLDER */
final class TomcatServer {
    private TomcatServer() {}

    static void main(String[] arguments) throws Exception {
        Connector connector = new Connector(new Http11NioProtocol());
        connector.setProperty("address", "127.0.0.1");
        connector.setPort(Integer.parseInt(arguments[0]));
        connector.setThrowOnFailure(true);
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("tomcat");
        tomcat.setConnector(connector);
        Context context = tomcat.addContext("", arguments[1]);
        Tomcat.addServlet(context, "files", new FilesAndEcho()).addMapping("/");
        tomcat.start();
        System.out.println("Listening");
        tomcat.getServer().await();
    }

    private static final class FilesAndEcho extends DefaultServlet {
        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response)
                throws IOException, ServletException {
            super.doGet(request, response);
            if (request.getAttribute(Globals.SENDFILE_FILENAME_ATTR) != null) {
                System.out.println("Left to sendfile: " + request.getRequestURI());
            }
        }

        @Override
        protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.getOutputStream().write(request.getInputStream().readAllBytes());
        }
    }
}
